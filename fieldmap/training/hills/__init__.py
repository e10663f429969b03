"""Training and scoring the hill finder and the classifiers of hills."""
