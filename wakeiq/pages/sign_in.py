"""Sign in with a one-time link, and sign out."""

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from wakeiq import accounts


@login_not_required
def login_page(request: HttpRequest) -> HttpResponse:
    return render(request, "login.html")


@login_not_required
@require_GET
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := accounts.redeem_sign_in(secret):
        auth.login(request, user)
    if request.user.is_authenticated:
        return redirect("/")
    return render(request, "login.html", {"problem": "That link has been used, or has expired."}, status=403)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    return redirect("login")
