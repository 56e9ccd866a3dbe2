"""The tables as a set of migrations left them, which need not be this release's."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from brixel.errors import InputError

Migrations = list[tuple[str, str]]

# Django fills the first two again. The others would let old sessions and spent links back in.
LEFT_OUT = ("auth.", "contenttypes.", "sessions.", "accounts.onetimelink", "accounts.signinattempt")


def applied_migrations() -> Migrations:
    return sorted(MigrationRecorder(connection).applied_migrations())


def check_up_to_date() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise InputError("its tables are those of an earlier release; start Brixel once")


def tables_at(migrations: Migrations) -> dict[str, type[Model]]:
    """Those that a backup holds, by label, with the tables of many-to-many fields."""
    labelled = {model._meta.label_lower: model for model in _models_at(migrations)}
    return {label: labelled[label] for label in sorted(labelled) if not label.startswith(LEFT_OUT)}


def check_empty() -> None:
    if any(model._base_manager.exists() for model in tables_at(applied_migrations()).values()):
        raise InputError(
            "this installation already holds data, and nothing was changed; "
            "restore into a new data folder or an empty database"
        )


def rebuild_at(migrations: Migrations) -> None:
    """Give an empty installation exactly these tables."""
    applied = applied_migrations()
    if applied == migrations:
        return
    check_empty()
    if applied:
        with connection.schema_editor() as editor:
            for model in _models_at(applied):
                if not model._meta.auto_created:
                    editor.delete_model(model)
            MigrationRecorder(connection).flush()
    executor = MigrationExecutor(connection)
    steps = (step for node in migrations for step in executor.loader.graph.forwards_plan(node))
    plan = [(executor.loader.graph.nodes[step], False) for step in dict.fromkeys(steps)]
    executor.migrate(migrations, plan)


def _models_at(migrations: Migrations) -> list[type[Model]]:
    loader = MigrationLoader(None)
    if unknown := [".".join(node) for node in migrations if node not in loader.graph.nodes]:
        raise InputError(f"it was made by a later Brixel ({unknown[0]}); upgrade this one first")
    models = loader.project_state(migrations).apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]
