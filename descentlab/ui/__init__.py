"""Streamlit widgets and page parts. state.py alone touches the session."""
