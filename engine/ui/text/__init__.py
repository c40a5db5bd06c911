"""From a string in any script to placed glyphs and their pictures. It knows no entities."""
