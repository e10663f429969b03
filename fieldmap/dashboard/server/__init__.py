"""Serving the dashboard: who may reach it, and the routes beside Streamlit's own."""
