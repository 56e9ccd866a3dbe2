from apps.catalog.services import add_samples


def added_fruit(batch, new, by):
    """All of the batch's fruit by name, once these are added."""
    add_samples(batch, new, by)
    return {sample.name: sample for sample in batch.samples.all()}
