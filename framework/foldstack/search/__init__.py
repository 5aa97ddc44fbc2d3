"""Parameter search. It only proposes points and compares scores; others do the fitting."""
