from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms

from apps.accounts import throttling
from apps.accounts.models import User
from apps.accounts.permissions import Role
from apps.catalog.models import Instrument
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

    field_order = ["invitee", "role"]
