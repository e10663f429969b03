"""The dashboard, for `streamlit run streamlit_app.py -- [FARM.gpkg [DATA_FOLDER...]]`."""

import sys

import streamlit as st

from fieldmap.dashboard.server.launch import blueprint
from fieldmap.dashboard.site import Site

# Streamlit looks for exactly this assignment.
app = st.App(**blueprint(Site.from_arguments(sys.argv[1:])))
