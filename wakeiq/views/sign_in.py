"""Sign in with a password, a one-time link or an invitation, and sign out."""

import time
from typing import Any

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from wakeiq.accounts import sign_in_links
from wakeiq.errors import NotFound, Refused
from wakeiq.forms.members import LINK_USED_AT, JoinForm, SignInForm
from wakeiq.team import members

_BACKEND = "django.contrib.auth.backends.ModelBackend"
# A sign-in link is opened apart from the page that asked for it, such as an application's consent page.
_RETURN_COOKIE = "after_sign_in"
_RETURN_SECONDS = 30 * 60


class _SignInPage(LoginView):
    template_name = "login.html"
    form_class = SignInForm
    next_page = "overview"

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        response = super().render_to_response(context, **options)
        wanted = self.get_redirect_url()
        if wanted and "HX-Request" not in self.request.headers:  # not what another open page fetches by itself
            secure = self.request.is_secure()
            response.set_signed_cookie(
                _RETURN_COOKIE, wanted, max_age=_RETURN_SECONDS, httponly=True, samesite="Lax", secure=secure
            )
        return response

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        response.delete_cookie(_RETURN_COOKIE)
        return response


login_page = _SignInPage.as_view()


@login_not_required
@require_GET
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := sign_in_links.redeem(secret):
        auth.login(request, user, _BACKEND)
        request.session[LINK_USED_AT] = time.time()
    if request.user.is_authenticated:
        return _onward(request)
    return _refuse_sign_in(request, "That link has been used, or has expired.", 403)


@login_not_required
def accept_invitation(request: HttpRequest, secret: str) -> HttpResponse:
    form = JoinForm(request.POST or None)
    if form.is_valid():
        name, password = form.cleaned_data["username"].strip(), form.cleaned_data["password"]
        try:
            auth.login(request, members.accept(secret, name, password).user, _BACKEND)
            return _onward(request)
        except NotFound:
            # The second half of a double click: the first has used the invitation, and made this account.
            if user := auth.authenticate(request, username=name, password=password):
                auth.login(request, user)
                return _onward(request)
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


def _wanted_page(request: HttpRequest) -> str:
    return request.get_signed_cookie(_RETURN_COOKIE, "", max_age=_RETURN_SECONDS) or reverse("overview")


def _onward(request: HttpRequest) -> HttpResponse:
    response = HttpResponseRedirect(_wanted_page(request))
    response.delete_cookie(_RETURN_COOKIE)
    return response


def _refuse_sign_in(request: HttpRequest, problem: str, status: int) -> HttpResponse:
    form = SignInForm(request, initial={"username": request.POST.get("username")})
    values = {"problem": problem, "form": form, "next": _wanted_page(request)}
    return render(request, "login.html", values, status=status)
