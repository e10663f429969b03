"""Flight plans: from fields, a crop and a camera to camera settings and missions."""
