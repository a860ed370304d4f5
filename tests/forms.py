"""Read a form off a page, as a browser would send it."""

from bs4 import BeautifulSoup


def _value(field):
    if field.name == "textarea":
        return field.text.removeprefix("\n")
    if field.name == "select":
        option = field.select_one("option[selected]") or field.option
        return option.get("value", option.text)
    return field.get("value", "on" if field.get("type") == "checkbox" else "")


def find(response, selector):
    """`selector` is CSS, or the name of the form's action."""
    page = BeautifulSoup(response.text, "html.parser")
    return page.select_one(f'form:has([name=action][value="{selector}"])') or page.select_one(selector)


def values(response, selector):
    fields = find(response, selector).select("input[name]:not([type=submit], [type=file]), textarea, select")
    sent = [field for field in fields if field.get("type") != "checkbox" or field.has_attr("checked")]
    return {field["name"]: _value(field) for field in sent}


def errors(response, selector):
    """The message beside each refused field."""
    refused = find(response, selector).select(".field:has(.error)")
    return {field.select_one("[name]")["name"]: field.select_one(".error").text for field in refused}
