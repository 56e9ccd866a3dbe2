"""Citrus in ordinary photos: outlines, colour features, equations and sweetness classes."""
