"""Sign in with a password, a one-time link or an invitation, and sign out."""

import time

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from wakeiq.accounts import members, sign_in_links
from wakeiq.errors import NotFound, Refused
from wakeiq.forms.members import LINK_USED_AT, JoinForm, SignInForm

_BACKEND = "django.contrib.auth.backends.ModelBackend"

login_page = LoginView.as_view(template_name="login.html", form_class=SignInForm, next_page="overview")


@login_not_required
@require_GET
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := sign_in_links.redeem(secret):
        auth.login(request, user, _BACKEND)
        request.session[LINK_USED_AT] = time.time()
    if request.user.is_authenticated:
        return redirect("overview")
    return _refuse_sign_in(request, "That link has been used, or has expired.", 403)


@login_not_required
def accept_invitation(request: HttpRequest, secret: str) -> HttpResponse:
    form = JoinForm(request.POST or None)
    if form.is_valid():
        name, password = form.cleaned_data["username"].strip(), form.cleaned_data["password"]
        try:
            auth.login(request, members.accept(secret, name, password).user, _BACKEND)
            return redirect("overview")
        except NotFound:
            # The second half of a double click: the first has used the invitation, and made this account.
            if user := auth.authenticate(request, username=name, password=password):
                auth.login(request, user)
                return redirect("overview")
        except Refused as error:
            form.refuse(error)
    values = {"invitation": members.invitation_for(secret), "form": form}
    return render(request, "invitation.html", values, status=Refused.status if form.errors else 200)


def locked_out(request: HttpRequest, *details: object) -> HttpResponse:
    return _refuse_sign_in(request, "Too many failed attempts. Try again in 15 minutes.", 429)


def sign_out(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":  # as after signing in, when the button was pressed on a page that had timed out
        return redirect("overview")
    auth.logout(request)
    return redirect("login")


def _refuse_sign_in(request: HttpRequest, problem: str, status: int) -> HttpResponse:
    form = SignInForm(request, initial={"username": request.POST.get("username")})
    return render(request, "login.html", {"problem": problem, "form": form}, status=status)
