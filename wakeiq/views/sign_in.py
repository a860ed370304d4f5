"""Sign in with a password, a one-time link or an invitation, and sign out."""

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from wakeiq.accounts import members, sign_in_links
from wakeiq.errors import Refused

_BACKEND = "django.contrib.auth.backends.ModelBackend"

login_page = LoginView.as_view(template_name="login.html", next_page="/")


@login_not_required
@require_GET
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := sign_in_links.redeem(secret):
        auth.login(request, user, _BACKEND)
    if request.user.is_authenticated:
        return redirect("/")
    return render(request, "login.html", {"problem": "That link has been used, or has expired."}, status=403)


@login_not_required
def accept_invitation(request: HttpRequest, secret: str) -> HttpResponse:
    invitation, problem = members.invitation_for(secret), None
    if request.method == "POST":
        try:
            member = members.accept(secret, request.POST.get("username", ""), request.POST.get("password", ""))
        except Refused as error:
            problem = error
        else:
            auth.login(request, member.user, _BACKEND)
            return redirect("/")
    return render(
        request, "invitation.html", {"invitation": invitation, "problem": problem}, status=422 if problem else 200
    )


def locked_out(request: HttpRequest, *details: object) -> HttpResponse:
    return render(request, "login.html", {"problem": "Too many failed attempts. Try again in 15 minutes."}, status=429)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("login")
