"""Fitting the linear map between two languages' vectors."""
