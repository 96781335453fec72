//! Styles by meaning. Views name a [`StyleRole`], and never a colour.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use ratatui::style::{Color, Modifier, Style};
use strum::{EnumCount, EnumString, VariantNames};

/// What some text means to its reader. A theme file names each role in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum StyleRole {
    Text,
    Strong,
    Muted,
    Accent,
    Border,
    Selected,
    Ok,
    Warn,
    Danger,
    /// Words that the category check objects to.
    Flagged,
    Stale,
}

const BUILT_IN: [(&str, &str); 5] = [
    ("default", include_str!("../../themes/default.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("high-contrast", include_str!("../../themes/high-contrast.toml")),
    ("colour-blind", include_str!("../../themes/colour-blind.toml")),
    ("monochrome", include_str!("../../themes/monochrome.toml")),
];

/// A style for each role.
#[derive(Clone, Debug, Default)]
pub struct Theme {
    pub name: String,
    styles: [Style; StyleRole::COUNT],
}

impl Theme {
    pub fn style(&self, role: StyleRole) -> Style {
        self.styles[role as usize]
    }

    /// Returns this theme under another name, with the roles that `source` gives replaced.
    fn with(mut self, name: &str, source: &str) -> Result<Self, String> {
        let roles: BTreeMap<String, String> = toml::from_str(source).map_err(|error| error.to_string())?;
        for (role_name, words) in roles {
            let Ok(role) = role_name.parse::<StyleRole>() else {
                return Err(format!(
                    "no role is called {role_name:?}; use {}",
                    StyleRole::VARIANTS.join(", ")
                ));
            };
            self.styles[role as usize] = style(&words).map_err(|error| format!("{role_name}: {error}"))?;
        }
        self.name = name.to_owned();
        Ok(self)
    }
}

fn style(words: &str) -> Result<Style, String> {
    let colour = |word: &str| {
        word.parse::<Color>().map_err(|_| {
            format!("{word:?} is not a colour; use a name such as red, a number up to 255, or #rrggbb")
        })
    };
    let mut style = Style::new();
    let mut words = words.split_whitespace();
    while let Some(word) = words.next() {
        style = match word {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style.bg(colour(words.next().unwrap_or_default())?),
            _ => style.fg(colour(word)?),
        };
    }
    Ok(style)
}

/// Loads the built-in themes and the files in the user's `folder`, and puts the `wanted` one first.
pub fn load(folder: Option<&Path>, wanted: Option<&str>) -> Result<Vec<Theme>, String> {
    let built_in = BUILT_IN.iter().map(|(name, source)| Theme::default().with(name, source));
    let mut themes = built_in.collect::<Result<Vec<_>, _>>()?;
    if let Some(folder) = folder {
        for file in theme_files(folder) {
            add_file(&mut themes, &file)?;
        }
    }
    let wanted = wanted.unwrap_or("default");
    let first = match themes.iter().position(|theme| theme.name == wanted) {
        Some(index) => index,
        None if is_toml(Path::new(wanted)) => add_file(&mut themes, Path::new(wanted))?,
        None => {
            let names = themes.iter().map(|theme| theme.name.as_str()).collect::<Vec<_>>().join(", ");
            return Err(format!("no theme is called {wanted:?}; use one of {names}, or a .toml file"));
        }
    };
    themes.rotate_left(first);
    Ok(themes)
}

/// Lists a folder's theme files by name. A folder that cannot be read has none.
fn theme_files(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut files: Vec<_> =
        entries.flatten().map(|entry| entry.path()).filter(|path| is_toml(path)).collect();
    files.sort();
    files
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

/// A file overrides the theme of its own name, or else makes a new one from the default.
fn add_file(themes: &mut Vec<Theme>, path: &Path) -> Result<usize, String> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let index = themes.iter().position(|theme| theme.name == name).unwrap_or(themes.len());
    if index == themes.len() {
        themes.push(themes[0].clone());
    }
    let refuse = |why: String| {
        format!("cannot use the theme {}: {}. Correct the file, or pick another.", path.display(), why.trim())
    };
    let source = fs::read_to_string(path).map_err(|error| refuse(error.to_string()))?;
    themes[index] = themes[index].clone().with(&name, &source).map_err(refuse)?;
    Ok(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_theme_in_the_folder_is_built_in_and_gives_every_role() {
        let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/themes")).unwrap();
        assert_eq!(files.count(), load(None, None).unwrap().len());
        for (name, source) in BUILT_IN {
            assert_eq!(toml::from_str::<toml::Table>(source).unwrap().len(), StyleRole::COUNT, "{name}");
        }
    }

    #[test]
    fn monochrome_has_no_colour_and_still_shows_the_cursor() {
        let theme = load(None, Some("monochrome")).unwrap().remove(0);
        assert!(theme.styles.iter().all(|style| style.fg.is_none() && style.bg.is_none()));
        assert!(theme.style(StyleRole::Selected).add_modifier.contains(Modifier::REVERSED));
    }

    #[test]
    fn a_users_file_overrides_only_the_roles_it_names() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("light.toml"), "accent = '#ff00aa on 17 bold'").unwrap();
        let theme = load(Some(folder.path()), Some("light")).unwrap().remove(0);
        assert_eq!(theme.style(StyleRole::Accent).fg, Some(Color::Rgb(255, 0, 170)));
        assert_eq!(theme.style(StyleRole::Ok), load(None, Some("light")).unwrap()[0].style(StyleRole::Ok));
    }

    #[test]
    fn a_mistake_names_the_file_and_the_cure() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mine.toml");
        for (source, named) in [("acent = 'red'", "accent"), ("ok = 'grene'", "#rrggbb"), ("ok =", "line 1")]
        {
            fs::write(&path, source).unwrap();
            let error = load(None, path.to_str()).unwrap_err();
            assert!(error.contains("mine.toml") && error.contains(named), "{error}");
        }
        assert!(load(None, Some("solar")).unwrap_err().contains("high-contrast"));
    }
}
