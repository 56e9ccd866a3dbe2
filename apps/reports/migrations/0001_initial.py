import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("catalog", "0001_initial"),
        ("registry", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LotReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pass", "Pass"),
                            ("fail", "Fail"),
                            ("measure_more", "Measure more"),
                        ],
                        max_length=20,
                    ),
                ),
                ("explanation", models.TextField(blank=True)),
                ("result", models.JSONField(null=True)),
                ("evidence_sha256", models.CharField(blank=True, max_length=64)),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[("signed_off", "Signed off"), ("held", "Held")],
                        max_length=20,
                    ),
                ),
                ("is_override", models.BooleanField(default=False)),
                ("reason", models.TextField(blank=True)),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="lot_reports",
                        to="catalog.batch",
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("versions", models.ManyToManyField(related_name="+", to="registry.modelversion")),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Freshness",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("values_sha256", models.CharField(blank=True, max_length=64)),
                ("doubts", models.PositiveIntegerField(default=0)),
                ("doubts_settled", models.PositiveIntegerField(default=0)),
                ("has_changed", models.BooleanField(default=False)),
                ("have_values_changed", models.BooleanField(default=False)),
                (
                    "report",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, to="reports.lotreport"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Ranking",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("crop", models.CharField(max_length=100)),
                ("season", models.CharField(blank=True, max_length=100)),
                ("site", models.CharField(blank=True, max_length=100)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("both", "Measured, or else predicted"),
                            ("measured", "Measured only"),
                            ("predicted", "Predicted only"),
                        ],
                        default="both",
                        max_length=20,
                    ),
                ),
                ("check_variety", models.CharField(blank=True, max_length=200)),
                ("result", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("batches", models.ManyToManyField(related_name="+", to="catalog.batch")),
                (
                    "created_by",
                    models.ForeignKey(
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
                        related_name="rankings",
                        to="accounts.project",
                    ),
                ),
                (
                    "trait",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rankings",
                        to="catalog.trait",
                    ),
                ),
                ("versions", models.ManyToManyField(related_name="+", to="registry.modelversion")),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Specification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("crop", models.CharField(max_length=100)),
                (
                    "share_percent",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(99.9),
                        ],
                        verbose_name="share of fruit (%)",
                    ),
                ),
                (
                    "brix_low",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="lowest Brix",
                    ),
                ),
                (
                    "brix_high",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="highest Brix",
                    ),
                ),
                (
                    "ta_low",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(15),
                        ],
                        verbose_name="lowest acid (%)",
                    ),
                ),
                (
                    "ta_high",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(15),
                        ],
                        verbose_name="highest acid (%)",
                    ),
                ),
                (
                    "ratio_low",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="lowest Brix/acid ratio",
                    ),
                ),
                (
                    "ratio_high",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="highest Brix/acid ratio",
                    ),
                ),
                (
                    "brima_low",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-100),
                            django.core.validators.MaxValueValidator(50),
                        ],
                        verbose_name="lowest BrimA",
                    ),
                ),
                (
                    "brima_high",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-100),
                            django.core.validators.MaxValueValidator(50),
                        ],
                        verbose_name="highest BrimA",
                    ),
                ),
                (
                    "acid_weight",
                    models.FloatField(
                        default=4,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(20),
                        ],
                        verbose_name="k in BrimA = Brix − k × acid",
                    ),
                ),
                (
                    "acid",
                    models.CharField(
                        choices=[
                            ("citric", "Citric acid"),
                            ("malic", "Malic acid"),
                            ("tartaric", "Tartaric acid"),
                        ],
                        default="citric",
                        max_length=20,
                        verbose_name="acid is expressed as",
                    ),
                ),
                ("in_use", models.BooleanField(default=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="specifications",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-in_use", "crop", "name"],
            },
        ),
        migrations.AddField(
            model_name="lotreport",
            name="specification",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="reports",
                to="reports.specification",
            ),
        ),
        migrations.AddConstraint(
            model_name="specification",
            constraint=models.UniqueConstraint(
                models.F("project"),
                models.F("name"),
                name="specification_name_in_project",
                violation_error_message="This project already has a specification of that name.",
            ),
        ),
        migrations.AddIndex(
            model_name="lotreport",
            index=models.Index(fields=["batch", "id", "created_at"], name="lot_last_judged"),
        ),
        migrations.AddIndex(
            model_name="lotreport",
            index=models.Index(fields=["batch", "decided_at", "decision"], name="lot_last_decided"),
        ),
    ]
