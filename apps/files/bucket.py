"""The file store in an S3 bucket, for workers on other machines."""

from typing import IO, Any

from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        # By default a file that is opened is held in memory whole, however large.
        super().__init__(max_memory_size=8 << 20, **options)

    def stream(self, name: str) -> IO[bytes]:
        try:
            body: IO[bytes] = self.bucket.Object(name).get()["Body"]
        except self.connection.meta.client.exceptions.NoSuchKey as error:
            raise FileNotFoundError(f"the bucket has no {name}") from error
        return body
