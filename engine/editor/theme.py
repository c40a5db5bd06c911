"""The editor's fonts, colours and icons."""

from __future__ import annotations

from importlib import resources
from typing import Any

from imgui_bundle import icons_fontawesome_6, imgui

from engine.model import Color

ACCENT, WARNING, ERROR, DIM = "#4c9aff", "#ffc857", "#ff7b72", "#8b929e"
TEXT, OUTLINE = "#dfe3ea", "#ff9f2e"

_FONT_SIZE = 15
_COLORS = {
    TEXT: "text", DIM: "text_disabled",
    "#23262c": "window_bg tab_selected tab_dimmed_selected",
    "#191b20": "menu_bar_bg title_bg title_bg_active tab tab_dimmed docking_empty_bg border",
    "#2b2f37": "popup_bg", "#16181c": "frame_bg", "#1d2026": "frame_bg_hovered frame_bg_active",
    "#363b45": "button separator scrollbar_grab", "#444b58": "button_hovered tab_hovered",
    "#2f5e9e": "header button_active header_active text_selected_bg plot_histogram",
    "#39445a": "header_hovered", "#0000": "scrollbar_bg tab_dimmed_selected_overline",
    ACCENT: "check_mark slider_grab_active tab_selected_overline drag_drop_target",
    "#35568a": "slider_grab", "#000a": "modal_window_dim_bg",
}  # fmt: skip


def icon(name: str) -> str:
    """The character of a Font Awesome icon, such as "eye"."""
    return str(getattr(icons_fontawesome_6, f"ICON_FA_{name.upper()}"))


def rgba(color: Any) -> imgui.ImVec4:
    return imgui.ImVec4(*Color.of(color))


def packed(color: Any) -> int:
    """As draw lists take it."""
    return imgui.color_convert_float4_to_u32(rgba(color))


def apply() -> None:
    """Style the current ImGui context. The fonts come with imgui-bundle."""
    folder, fonts = resources.files("imgui_bundle") / "assets" / "fonts", imgui.get_io().fonts
    fonts.add_font_from_file_ttf(str(folder / "Roboto" / "Roboto-Regular.ttf"), _FONT_SIZE)
    merged = imgui.ImFontConfig()
    merged.merge_mode, merged.glyph_min_advance_x = True, _FONT_SIZE
    icons = folder / "Font_Awesome_6_Free-Solid-900.otf"
    fonts.add_font_from_file_ttf(str(icons), _FONT_SIZE - 3, merged)
    style = imgui.get_style()
    style.frame_rounding = style.grab_rounding = style.tab_rounding = style.popup_rounding = 3
    style.window_rounding, style.window_border_size, style.scrollbar_size = 4, 0, 11
    style.frame_padding, style.item_spacing = imgui.ImVec2(6, 3), imgui.ImVec2(6, 4)
    style.window_menu_button_position = imgui.Dir.none
    for color, names in _COLORS.items():
        for name in names.split():
            style.set_color_(getattr(imgui.Col_, name), rgba(color))
