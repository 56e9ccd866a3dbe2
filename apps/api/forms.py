from django import forms


class TokenForm(forms.Form):
    name = forms.CharField(
        label="What is it for?", max_length=100, help_text="Such as “Sorting line 2”."
    )
    days = forms.TypedChoiceField(
        label="It works",
        choices={0: "Until it is revoked", 7: "For a week", 90: "For 90 days", 365: "For a year"},
        coerce=int,
    )
