"""Band selectors and projections."""
