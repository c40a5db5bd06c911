"""3MF: a zip archive of XML models, in millimetres unless it says otherwise, with Z up."""
