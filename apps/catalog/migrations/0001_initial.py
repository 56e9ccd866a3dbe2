import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "crop",
                    models.CharField(
                        help_text="A model serves the batches of its own crop.", max_length=100
                    ),
                ),
                ("harvest_date", models.DateField()),
                ("season", models.CharField(blank=True, max_length=100)),
                ("site", models.CharField(blank=True, max_length=100)),
                ("lot", models.CharField(blank=True, max_length=100)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("deleted_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="batches",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "batches",
                "ordering": ["-harvest_date", "-pk"],
            },
        ),
        migrations.CreateModel(
            name="Instrument",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("spectrometer", "Point spectrometer"),
                            ("hyperspectral", "Hyperspectral camera"),
                            ("photo", "Photo camera"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "description",
                    models.CharField(
                        blank=True,
                        help_text="Make, model and serial number, for example.",
                        max_length=200,
                    ),
                ),
                ("settings", models.JSONField(blank=True, default=dict)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="instruments",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Pool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("deleted_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pools",
                        to="catalog.batch",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="As in the names or rows of its scans.", max_length=200
                    ),
                ),
                (
                    "genotype",
                    models.CharField(
                        blank=True, max_length=200, verbose_name="cultivar or genotype"
                    ),
                ),
                ("plot", models.CharField(blank=True, max_length=100)),
                (
                    "weight_g",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="weight (g)",
                    ),
                ),
                (
                    "temperature_c",
                    models.FloatField(blank=True, null=True, verbose_name="temperature (°C)"),
                ),
                ("descriptions", models.JSONField(blank=True, default=dict)),
                ("deleted_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="samples",
                        to="catalog.batch",
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="samples",
                        to="catalog.pool",
                    ),
                ),
            ],
            options={
                "verbose_name": "fruit",
                "verbose_name_plural": "fruit",
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Trait",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                ("name", models.CharField(max_length=100)),
                (
                    "unit",
                    models.CharField(
                        blank=True,
                        help_text="For acidity name the acid too, as in “% citric acid”.",
                        max_length=40,
                    ),
                ),
                (
                    "decimals",
                    models.PositiveSmallIntegerField(
                        default=2,
                        validators=[django.core.validators.MaxValueValidator(6)],
                        verbose_name="decimals shown",
                    ),
                ),
                (
                    "low",
                    models.FloatField(blank=True, null=True, verbose_name="lowest plausible value"),
                ),
                (
                    "high",
                    models.FloatField(
                        blank=True,
                        help_text="A reading outside this range is queried.",
                        null=True,
                        verbose_name="highest plausible value",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="traits",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "region",
                    models.CharField(
                        choices=[
                            ("whole", "Whole fruit"),
                            ("top", "Top (apex half)"),
                            ("bottom", "Bottom (base half)"),
                        ],
                        default="whole",
                        max_length=20,
                    ),
                ),
                ("replicate", models.PositiveIntegerField(default=1)),
                ("unit", models.CharField(blank=True, max_length=40)),
                ("entered_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("value", models.FloatField()),
                ("taken_at", models.DateTimeField(null=True)),
                ("source", models.TextField(blank=True)),
                (
                    "entered_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="catalog.pool",
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="catalog.sample",
                    ),
                ),
                (
                    "trait",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="catalog.trait",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "region",
                    models.CharField(
                        choices=[
                            ("whole", "Whole fruit"),
                            ("top", "Top (apex half)"),
                            ("bottom", "Bottom (base half)"),
                        ],
                        default="whole",
                        max_length=20,
                    ),
                ),
                ("replicate", models.PositiveIntegerField(default=1)),
                ("unit", models.CharField(blank=True, max_length=40)),
                ("entered_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("old_value", models.FloatField()),
                ("new_value", models.FloatField(null=True)),
                ("reason", models.TextField(blank=True)),
                (
                    "entered_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "pool",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="catalog.pool",
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="catalog.sample",
                    ),
                ),
                (
                    "trait",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="catalog.trait",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(
                fields=["project", "deleted_at", "harvest_date"], name="latest_batches"
            ),
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.UniqueConstraint(
                models.F("project"),
                models.F("name"),
                condition=models.Q(("deleted_at", None)),
                name="batch_name_in_project",
                violation_error_message="This project already has a batch of that name.",
            ),
        ),
        migrations.AddConstraint(
            model_name="instrument",
            constraint=models.UniqueConstraint(
                models.F("project"),
                django.db.models.functions.text.Lower("name"),
                name="instrument_name_in_project",
                violation_error_message="This project already has an instrument of that name.",
            ),
        ),
        migrations.AddConstraint(
            model_name="pool",
            constraint=models.UniqueConstraint(
                models.F("batch"),
                models.F("name"),
                condition=models.Q(("deleted_at", None)),
                name="pool_name_in_batch",
            ),
        ),
        migrations.AddIndex(
            model_name="sample",
            index=models.Index(fields=["batch", "deleted_at", "id"], name="fruit_of_batch"),
        ),
        migrations.AddIndex(
            model_name="sample",
            index=models.Index(
                condition=models.Q(("deleted_at__isnull", False)),
                fields=["batch"],
                name="deleted_fruit",
            ),
        ),
        migrations.AddConstraint(
            model_name="sample",
            constraint=models.UniqueConstraint(
                models.F("batch"),
                models.F("name"),
                condition=models.Q(("deleted_at", None)),
                name="sample_name_in_batch",
                violation_error_message="This batch already has a fruit of that name.",
            ),
        ),
        migrations.AddConstraint(
            model_name="trait",
            constraint=models.UniqueConstraint(
                models.F("project"),
                models.F("key"),
                name="trait_key_in_project",
                violation_error_message="This project has that trait, perhaps by another name.",
            ),
        ),
        migrations.AddIndex(
            model_name="reading",
            index=models.Index(fields=["region", "trait"], name="readings_to_count"),
        ),
        migrations.AddConstraint(
            model_name="reading",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("pool__isnull", False), ("sample", None)),
                    models.Q(("pool", None), ("sample__isnull", False)),
                    _connector="OR",
                ),
                name="reading_of_fruit_or_pool",
            ),
        ),
        migrations.AddConstraint(
            model_name="reading",
            constraint=models.UniqueConstraint(
                models.F("sample"),
                models.F("trait"),
                models.F("region"),
                models.F("replicate"),
                name="one_reading_of_fruit",
            ),
        ),
        migrations.AddConstraint(
            model_name="reading",
            constraint=models.UniqueConstraint(
                models.F("pool"),
                models.F("trait"),
                models.F("region"),
                models.F("replicate"),
                name="one_reading_of_pool",
            ),
        ),
    ]
