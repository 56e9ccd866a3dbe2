from django.contrib.auth.views import LogoutView
from django.urls import path

from apps.accounts.views import entry, members, projects, trail

app_name = "accounts"

urlpatterns = [
    path("", projects.home, name="home"),
    path("sign-in/", entry.SignIn.as_view(), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("password/", entry.change_password, name="password"),
    path("account/", entry.change_details, name="details"),
    path("start/<token>/", entry.first_start, name="first_start"),
    path("reset/<token>/", entry.reset, name="reset"),
    path("join/<token>/", entry.invitation, name="invitation"),
    path("projects/<int:pk>/another/", projects.new_project, name="new_project"),
    path("projects/<int:pk>/audit/", trail.audit_trail, name="audit"),
    path("projects/<int:pk>/members/", members.members, name="members"),
    path("members/<int:pk>/role/", members.change_role, name="member_role"),
    path("members/<int:pk>/deactivate/", members.deactivate, name="member_deactivate"),
    path("deactivated/<int:pk>/reactivate/", members.reactivate, name="member_reactivate"),
    path("deactivated/<int:pk>/remove/", members.remove, name="member_remove"),
    path("members/<int:pk>/password-link/", members.password_link, name="member_password"),
    path("invitations/<int:pk>/withdraw/", members.withdraw, name="invitation_withdraw"),
]
