from datetime import datetime, time
from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.db.models import Exists, OuterRef, Q
from django.http import QueryDict
from django.utils import timezone

from apps.accounts import mail, throttling, topics
from apps.accounts.models import Project, User
from apps.accounts.permissions import Role
from apps.catalog.models import Instrument
from apps.pages.tables import DayField, TableForm
from brixel.errors import InputError

PASSWORD_HELP = "At least 8 characters, and not a common password."


class SignInForm(auth_forms.AuthenticationForm):
    error_messages = auth_forms.AuthenticationForm.error_messages | {
        "invalid_login": "That username and password do not match."
    }

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request is not None
        try:
            attempt = throttling.begin_attempt(self.request, self.cleaned_data["username"])
        except InputError as error:
            raise forms.ValidationError(str(error), "throttled") from error
        cleaned = super().clean()
        attempt.delete()
        return cleaned


class AccountForm(auth_forms.BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name"]
        field_classes = {"username": auth_forms.UsernameField}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["password2"].label = "Password again"
        self.fields["password2"].help_text = ""

    def account(self) -> dict[str, str]:
        typed = self.cleaned_data
        return {
            "username": typed["username"],
            "password": typed["password1"],
            "name": typed["name"],
        }


class ProjectForm(forms.Form):
    project = forms.CharField(
        label="Project name",
        max_length=100,
        help_text="A breeding programme or a packhouse. Only its members see its data.",
    )
    instrument = forms.CharField(
        label="Instrument name", max_length=100, help_text="You can add more later."
    )
    kind = forms.ChoiceField(label="Kind of instrument", choices=Instrument.Kind)


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Role)


class InvitationForm(RoleForm):
    invitee = forms.CharField(label="Who is it for?", max_length=150)

    email = forms.EmailField(
        label="Mail the link to", max_length=254, required=False, help_text="You are shown it too."
    )

    field_order = ["invitee", "role"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not mail.is_configured():
            del self.fields["email"]


class DetailsForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["name", "email"]
        help_texts = {"email": "Where this server sends mail, password links go here."}


class TrailForm(TableForm):
    who = forms.ModelChoiceField(
        User.objects.none(), empty_label="Anyone", to_field_name="username"
    )
    topic = forms.ChoiceField(
        choices=[("", "Any"), *((topic, topic) for topic in [*topics.TOPICS, topics.OTHER])]
    )
    since = DayField(label="From")
    until = DayField(label="To")

    searched = ("summary", "details__reason", "details__source", "details__fruit")
    lookups = {"who": "actor", "since": "at__gte", "until": "at__lte"}

    def __init__(self, query: QueryDict, project: Project) -> None:
        super().__init__(query)
        acted = Exists(project.audit_events.filter(actor=OuterRef("pk")))
        self.fields["who"].queryset = User.objects.filter(acted).order_by("username")  # type: ignore[attr-defined]

    def clean_since(self) -> datetime | None:
        return self._moment("since", time.min)

    def clean_until(self) -> datetime | None:
        return self._moment("until", time.max)

    def condition(self, name: str, value: Any) -> Q:
        return topics.about(value) if name == "topic" else super().condition(name, value)

    def _moment(self, name: str, clock: time) -> datetime | None:
        day = self.cleaned_data[name]
        if day and not 1900 < day.year < 9000:
            raise forms.ValidationError("Check the year.")
        return timezone.make_aware(datetime.combine(day, clock)) if day else None
