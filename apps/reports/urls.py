from django.urls import path

from apps.reports.views import home, lots, papers, rankings, specifications

app_name = "reports"

urlpatterns = [
    path("projects/<int:pk>/home/", home.home, name="home"),
    path("projects/<int:pk>/genotypes/", rankings.ranking_list, name="rankings"),
    path("projects/<int:pk>/genotypes/new/", rankings.new_ranking, name="new_ranking"),
    path("rankings/<int:pk>/", rankings.ranking_page, name="ranking"),
    path("projects/<int:pk>/lots/", lots.lot_list, name="lots"),
    path("batches/<int:pk>/judge/", lots.judge, name="judge"),
    path("lot-reports/<int:pk>/", lots.lot_report, name="lot_report"),
    path("lot-reports/<int:pk>/decide/", lots.decide, name="decide"),
    path(
        "projects/<int:pk>/specifications/",
        specifications.specification_list,
        name="specifications",
    ),
    path(
        "projects/<int:pk>/specifications/new/",
        specifications.new_specification,
        name="new_specification",
    ),
    path("specifications/<int:pk>/", specifications.edit_specification, name="specification"),
    path("batches/<int:pk>/pdf/", papers.batch_pdf, name="batch_pdf"),
    path("lot-reports/<int:pk>/pdf/", papers.lot_pdf, name="lot_pdf"),
    path("drift-reports/<int:pk>/pdf/", papers.drift_pdf, name="drift_pdf"),
    path("models/<int:pk>/pdf/", papers.model_pdf, name="model_pdf"),
]
