"""The models, data handling and statistics that the riskbook notebooks import."""

__version__ = "0.1.0"
