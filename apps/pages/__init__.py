"""What all pages share: navigation, forms, paging, numbers and plots."""
