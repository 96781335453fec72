//! Reads the crate's files, and finds every path that their code names. Test code is left out.
//!
//! It works on tokens, so it sees into macro calls, and never into comments or strings.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The files of a crate, by the path of their module, such as `crate::domain::db`.
#[derive(Default)]
pub struct SourceTree(BTreeMap<String, SourceFile>);

/// One file, and the names in it.
#[derive(Default)]
pub struct SourceFile {
    /// Where it is, such as `src/domain/db/mod.rs`.
    pub path: String,
    pub module: String,
    pub text: String,
    /// Every path in its code, as it is written.
    written: BTreeSet<String>,
    /// What each name that a `use` brings in stands for.
    imports: BTreeMap<String, String>,
    /// The modules whose every name a `use` brings in.
    globs: Vec<String>,
    /// The modules that it declares, and that have files of their own.
    children: Vec<String>,
    /// The names of its types, functions and constants.
    items: BTreeSet<String>,
}

/// Returns whether `path` is `module`, or something inside it.
pub fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

impl SourceTree {
    /// Follows the `mod` lines from `src/lib.rs`. `read` gives a file's text, if the file exists.
    pub fn read(read: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut tree = Self::default();
        // The simulation is test code, but it has a layer all the same.
        let mut to_read = vec!["crate".to_owned(), "crate::simulation".to_owned()];
        while let Some(module) = to_read.pop() {
            let stem = module.replacen("crate", "src", 1).replace("::", "/");
            let places = [format!("{stem}.rs"), format!("{stem}/mod.rs"), format!("{stem}/lib.rs")];
            let (text, path) = places
                .into_iter()
                .find_map(|path| Some((read(&path)?, path)))
                .unwrap_or_else(|| panic!("{module} has no file"));
            let tokens = text.parse().unwrap_or_else(|error| panic!("{path}: {error}"));
            let mut file = SourceFile { path, module: module.clone(), text, ..SourceFile::default() };
            file.scan(tokens);
            to_read.extend(file.children.iter().map(|child| format!("{module}::{child}")));
            tree.0.insert(module, file);
        }
        tree
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.0.values()
    }

    pub fn file(&self, module: &str) -> &SourceFile {
        &self.0[module]
    }

    /// Returns whether the path leads to a type, a function or a constant.
    pub fn defines(&self, path: &str) -> bool {
        let name = path.rsplit("::").next().unwrap();
        self.definer(path).is_some_and(|file| file.items.contains(name))
    }

    /// Returns the file that defines what a full path names, through any re-exports. Returns `None`
    /// for something of another crate.
    pub fn definer(&self, path: &str) -> Option<&SourceFile> {
        // An enclosing module sorts before those inside it, so the last one is the innermost.
        let file = self.0.values().rfind(|file| is_within(path, &file.module))?;
        let Some(rest) = path[file.module.len()..].strip_prefix("::") else { return Some(file) };
        let name = rest.split("::").next().unwrap();
        if file.imports.contains_key(name) {
            return self.definer(&file.full_path(rest));
        }
        let glob_sources = file.globs.iter().filter_map(|glob| self.0.get(&file.full_path(glob)));
        let mut candidates = [file].into_iter().chain(glob_sources);
        // What a macro defines is not among the items, and is taken to be in the file that was named.
        Some(candidates.find(|candidate| candidate.items.contains(name)).unwrap_or(file))
    }
}

impl SourceFile {
    /// Returns every path that it names, from `crate` or from the name of another crate.
    pub fn paths(&self) -> BTreeSet<String> {
        self.written.iter().map(|path| self.full_path(path)).collect()
    }

    fn full_path(&self, written: &str) -> String {
        let (first, rest) = written.split_at(written.find("::").unwrap_or(written.len()));
        if self.children.iter().any(|child| child == first) {
            return format!("{}::{written}", self.module);
        }
        // The guard is for a name that is also its path's start, as in `use thiserror::thiserror`.
        if let Some(import) = self.imports.get(first).filter(|import| !is_within(import, first)) {
            return self.full_path(import) + rest;
        }
        let mut segments = Vec::new();
        if first == "self" || first == "super" {
            segments.extend(self.module.split("::"));
        }
        for segment in written.split("::") {
            match segment {
                "self" => {}
                "super" => segments.truncate(segments.len() - 1),
                _ => segments.push(segment),
            }
        }
        segments.join("::")
    }

    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Punct(_), [attribute, item @ ..]) if is_cfg_test(attribute) => after_item(item),
                (TokenTree::Group(group), _) => {
                    self.scan(group.stream());
                    after
                }
                (TokenTree::Ident(word), _) if word == "use" => self.scan_path("", after, true),
                (TokenTree::Ident(_), _) if after_separator(after).is_some() => {
                    self.scan_path("", rest, false)
                }
                (TokenTree::Ident(word), [TokenTree::Ident(name), next, ..]) => {
                    match word.to_string().as_str() {
                        "mod" if is_punct(next, ';') => self.children.push(name.to_string()),
                        "struct" | "enum" | "trait" | "type" | "fn" | "const" | "static" => {
                            self.items.insert(name.to_string());
                        }
                        _ => {}
                    }
                    after
                }
                _ => after,
            };
        }
    }

    /// Reads the rest of a path that begins with `prefix`, or a whole tree of them after `use`.
    /// Returns the tokens that follow it.
    fn scan_path<'a>(&mut self, prefix: &str, tokens: &'a [TokenTree], is_use: bool) -> &'a [TokenTree] {
        match tokens {
            [TokenTree::Ident(name), rest @ ..] => {
                let path = match prefix {
                    "" => name.to_string(),
                    _ if name == "self" => prefix.to_owned(),
                    _ => format!("{prefix}::{name}"),
                };
                if let Some(rest) = after_separator(rest) {
                    return self.scan_path(&path, rest, is_use);
                }
                if is_use {
                    let name = match rest {
                        [TokenTree::Ident(word), alias, ..] if word == "as" => alias.to_string(),
                        _ => path.rsplit("::").next().unwrap().to_owned(),
                    };
                    self.imports.insert(name, path.clone());
                }
                self.written.insert(path);
                rest
            }
            [TokenTree::Group(branches), rest @ ..] if is_use => {
                let branches: Vec<TokenTree> = branches.stream().into_iter().collect();
                for branch in branches.split(|token| is_punct(token, ',')).filter(|branch| !branch.is_empty())
                {
                    self.scan_path(prefix, branch, true);
                }
                rest
            }
            [star, rest @ ..] if is_use && is_punct(star, '*') => {
                self.globs.push(prefix.to_owned());
                self.written.insert(prefix.to_owned());
                rest
            }
            // The path ends in type arguments, as in `Vec::<u8>`.
            _ => {
                self.written.insert(prefix.to_owned());
                tokens
            }
        }
    }
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn is_cfg_test(attribute: &TokenTree) -> bool {
    matches!(attribute, TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket)
        && attribute.to_string().replace(' ', "") == "[cfg(test)]"
}

/// Returns the tokens after a leading `::`, if there is one.
fn after_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match tokens {
        [first, second, rest @ ..] if is_punct(first, ':') && is_punct(second, ':') => Some(rest),
        _ => None,
    }
}

/// Returns the tokens after the first item, which ends at a semicolon or with a block.
fn after_item(tokens: &[TokenTree]) -> &[TokenTree] {
    let is_block =
        |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
    match tokens.iter().position(|token| is_punct(token, ';') || is_block(token)) {
        Some(end) => &tokens[end + 1..],
        None => &[],
    }
}
