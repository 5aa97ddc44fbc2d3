"""Base models: pure, keyed fits, and the predictions ordered from them."""
