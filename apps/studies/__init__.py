"""Calibration studies: their frozen data, their results and the candidates made of them."""
