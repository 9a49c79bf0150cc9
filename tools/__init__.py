"""Programs that build and maintain tfc; none is installed."""
