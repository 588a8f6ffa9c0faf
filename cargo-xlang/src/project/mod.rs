//! The user's workspace: its packages, its builds, its nests and its locks.

mod cargo;
pub mod locks;
mod nests;

pub use cargo::Built;
pub use nests::{Function, Guessed, Location, Nests};

use anyhow::{Context, Result, anyhow, bail};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use std::path::{Path, PathBuf};
use xlang_compiler::lock::stable_hash;

const PACKAGE: &str = "xlang-tune";

pub struct Project {
    metadata: Metadata,
    manifest: Option<PathBuf>,
}

impl Project {
    /// The workspace of `manifest`, or else of the current folder.
    pub fn find(manifest: Option<&Path>) -> Result<Project> {
        let mut command = MetadataCommand::new();
        manifest.map(|path| command.manifest_path(path));
        let metadata = command.exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                anyhow!("{}", stderr.trim().trim_start_matches("error: "))
            }
            other => anyhow!(other).context("Cargo cannot describe the workspace"),
        })?;
        let project = Project { metadata, manifest: manifest.map(Path::to_owned) };
        let (packages, own) = (&project.metadata.packages, env!("CARGO_PKG_VERSION"));
        if !packages.iter().flat_map(|one| &one.dependencies).any(|one| one.name == PACKAGE) {
            bail!(
                "nothing in {} uses xlang; add it with `cargo add {PACKAGE}`",
                project.root().display()
            );
        }
        let is_other =
            |one: &&Package| one.name == "xlang-macros" && one.version.to_string() != own;
        if let Some(Package { version, .. }) = packages.iter().find(is_other) {
            bail!(
                "this workspace uses xlang {version}, and this is cargo-xlang {own}; \
                 run `cargo install cargo-xlang@{version}`"
            );
        }
        Ok(project)
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// Where everything of the tool's goes.
    pub fn target(&self) -> PathBuf {
        self.metadata.target_directory.as_std_path().join("xlang")
    }

    /// A folder that exists. Workspaces that share a target folder each have their own.
    pub fn state(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let workspace = stable_hash(self.metadata.workspace_root.as_str());
        let folder = self.target().join(format!("{workspace:016x}")).join(name);
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(folder)
    }

    /// The folders of the members of these names, or with none, of all.
    pub fn selected_folders(&self, names: &[String]) -> impl Iterator<Item = &Path> + use<'_> {
        let mut members = self.metadata.workspace_packages();
        members.retain(|member| names.is_empty() || names.contains(&member.name));
        members.into_iter().map(folder)
    }

    pub fn is_member(&self, package: &Path) -> bool {
        self.selected_folders(&[]).any(|folder| folder == package)
    }

    /// From the workspace's root, if it is under that.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(self.root()).unwrap_or(path)
    }

    /// Whether the program that ships can allocate buffers.
    pub fn has_std(&self) -> bool {
        let mut nodes = self.metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
        !nodes.any(|node| {
            self.metadata[&node.id].name == PACKAGE
                && node.features.iter().all(|one| **one != "std")
        })
    }

    /// The option that gives these packages, or else the default ones, the tuner that they left out.
    fn std_feature(&self, names: &[&str]) -> Option<String> {
        let mut selected = self.metadata.workspace_packages();
        selected.retain(|package| names.contains(&package.name.as_str()));
        if names.is_empty() {
            selected = self.metadata.workspace_default_packages();
        }
        let mut dependencies = selected.iter().flat_map(|package| &package.dependencies);
        let bare = dependencies
            .find(|one| one.name == PACKAGE && !one.uses_default_features && !one.optional)?;
        Some(format!("--features={}/std", bare.rename.as_deref().unwrap_or(PACKAGE)))
    }

    /// A hash of the code that can change while the lock file of Cargo stays the same.
    pub fn sources_hash(&self) -> u64 {
        let local = self.metadata.packages.iter().filter(|package| package.source.is_none());
        let mut folders: Vec<_> = local.map(folder).chain([self.root()]).collect();
        folders.sort_unstable();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        let is_skipped = |entry: &walkdir::DirEntry| {
            let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
            entry.depth() > 0 && (is_hidden || entry.path().join("CACHEDIR.TAG").exists())
                || entry.path() == self.metadata.target_directory
        };
        let entries = folders.into_iter().flat_map(|folder| {
            let walk = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
            walk.filter_entry(|entry| !is_skipped(entry)).flatten()
        });
        let sources = entries.filter(|entry| {
            let name = entry.file_name().to_string_lossy();
            name.ends_with(".rs") || name.starts_with("Cargo.")
        });
        let texts = sources.flat_map(|entry| std::fs::read_to_string(entry.path()));
        texts.fold(0, |all, text| all.rotate_left(5) ^ stable_hash(&text))
    }
}

fn folder(package: &Package) -> &Path {
    package.manifest_path.as_std_path().parent().unwrap_or(Path::new(""))
}
