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
    return values_of(find(response, selector))


def values_of(form):
    fields = form.select("input[name]:not([type=submit], [type=file]), textarea, select")
    sent = [field for field in fields if field.get("type") != "checkbox" or field.has_attr("checked")]
    found = {}
    for field in sent:
        found.setdefault(field["name"], []).append(_value(field))
    return {name: own if len(own) > 1 else own[0] for name, own in found.items()}


def errors(response, selector):
    """The message beside each refused field."""
    refused = find(response, selector).select(".field:has(.error)")
    return {field.select_one("[name]")["name"]: field.select_one(".error").text for field in refused}


def send(person, path, selector, **typed):
    """Open the page, type into one form, and send it. Returns the page that follows."""
    return person.post(path, values(person.get(path), selector) | typed, follow=True)


def texts(response, selector):
    """The words in each element that the CSS selects."""
    return [" ".join(one.text.split()) for one in BeautifulSoup(response.text, "html.parser").select(selector)]


def link(response, label):
    """Where the link with these words leads, if there is one."""
    links = BeautifulSoup(response.text, "html.parser").select("a")
    return next((one["href"] for one in links if one.text.strip() == label), None)
