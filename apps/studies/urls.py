from django.urls import path

from apps.studies.views import results, starting

app_name = "studies"

urlpatterns = [
    path("projects/<int:pk>/studies/", results.study_list, name="list"),
    path("projects/<int:pk>/studies/new/", starting.new_study, name="new"),
    path("instruments/<int:pk>/study-size/", starting.size, name="size"),
    path("studies/<int:pk>/", results.study_page, name="study"),
    path("study-results/<int:pk>/", results.result_page, name="result"),
    path("study-results/<int:pk>/leaderboard/", results.leaderboard, name="leaderboard"),
    path("study-results/<int:pk>/candidate/", starting.make_candidate, name="candidate"),
    path("study-results/<int:pk>/exclude/", starting.exclude, name="exclude"),
    path("study-maps/<int:pk>/", results.preview, name="preview"),
]
