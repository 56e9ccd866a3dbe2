from django import template

register = template.Library()


@register.simple_tag
def batch_decision(batch):
    return ""  # TO BE WRITTEN
