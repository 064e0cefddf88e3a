"""The screen. Panels and dialogs turn the room into lines; the board paints the lines that changed."""
