urlpatterns = []  # TO BE WRITTEN
