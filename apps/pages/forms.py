"""Forms that look alike, and show what a service refuses."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.forms.renderers import TemplatesSetting
from django.forms.utils import flatatt
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render, resolve_url
from django.utils.html import format_html
from django.utils.safestring import SafeString

from brixel.errors import InputError


class StyledField(forms.BoundField):
    def build_widget_attrs(self, attrs: Any, widget: Any = None) -> dict[str, Any]:
        built = super().build_widget_attrs(attrs, widget)
        widget = widget or self.field.widget
        if isinstance(widget, forms.CheckboxInput):
            style = "form-check-input"
        elif isinstance(widget, forms.RadioSelect):
            style = "choices"
        else:
            style = "form-select" if isinstance(widget, forms.Select) else "form-control"
        return {**built, "class": f"{style} is-invalid" if self.errors else style}


class LongSelect(forms.Select):
    """For hundreds of plain options, each of which Django would render from two templates."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen = [html.escape(each) for each in self.format_value(value) or []]
        escaped = ((html.escape(str(key)), html.escape(str(text))) for key, text in self.choices)
        options = "".join(
            f'<option value="{key}"{" selected" * (key in chosen)}>{text}</option>'
            for key, text in escaped
        )
        stated = flatatt(self.build_attrs(self.attrs, attrs))
        return format_html('<select name="{}"{}>{}</select>', name, stated, SafeString(options))


class RowsField(forms.ModelMultipleChoiceField):
    """Django's own passes an id of any size to the database, where it overflows."""

    MOST_DIGITS = 18

    def clean(self, value: Any) -> Any:
        if any(len(str(each)) > self.MOST_DIGITS for each in self.prepare_value(value) or ()):
            raise forms.ValidationError("One of these is not among the choices.")
        return super().clean(value)


class Renderer(TemplatesSetting):
    form_template_name = "partials/form.html"
    field_template_name = "partials/field.html"
    bound_field_class = StyledField


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data. Unlike `request.POST or None`, an empty POST still binds the form."""
    return request.POST if request.method == "POST" else None


def form_page(
    request: HttpRequest,
    form: forms.BaseForm,
    title: str,
    *,
    back: Any,
    submit: str = "Save",
    section: str = "",
    template: str = "form_page.html",
) -> HttpResponse:
    """A page that is one form. `back` is a URL or a row that has one."""
    context = {"title": title, "back": resolve_url(back), "submit": submit, "section": section}
    return render(request, template, {"form": form, **context})


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Show an InputError above the form, and carry on after the block."""
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """Show an InputError on the next page, and carry on after the block."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))
