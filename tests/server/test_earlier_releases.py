from tests.releases.opening import check_whole, every_release, unpack


@every_release
def test_its_backup_restores_on_a_server(release, new_server, tmp_path):
    server, unpacked = new_server(), unpack(release, tmp_path)
    server.brixel("restore", unpacked / "backup.tar")
    server.start("worker")
    check_whole(server, unpacked, has_workers=True)
