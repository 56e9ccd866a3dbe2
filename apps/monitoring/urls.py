from django.urls import path

from apps.monitoring.views import reports, timeline, transfers

app_name = "monitoring"

urlpatterns = [
    path("projects/<int:pk>/drift/", timeline.timeline, name="timeline"),
    path("projects/<int:pk>/transfers/", timeline.transfer_list, name="transfers"),
    path("models/<int:pk>/drift/", timeline.control_chart, name="control_chart"),
    path("batches/<int:pk>/drift/", reports.panel, name="panel"),
    path("batches/<int:pk>/drift/again/", reports.check_again, name="check_again"),
    path("drift/<int:pk>/", reports.report_page, name="report"),
    path("drift/<int:pk>/acknowledge/", reports.acknowledge, name="acknowledge"),
    path("drift/<int:pk>/transfer/", transfers.from_report, name="transfer_from_report"),
    path("models/<int:pk>/transfer/", transfers.new_transfer, name="transfer_new"),
    path("transfers/<int:pk>/", transfers.transfer_page, name="transfer"),
    path("transfers/<int:pk>/readings/", transfers.save_sheet, name="save_sheet"),
    path("transfers/<int:pk>/suggest/", transfers.suggest, name="suggest"),
    path("transfers/<int:pk>/fit/", transfers.start_fit, name="start_fit"),
    path("transfer-fits/<int:pk>/", transfers.fit_page, name="fit"),
]
