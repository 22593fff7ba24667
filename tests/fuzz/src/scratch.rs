//! The folder that fuzzed commands run in, and cannot leave.

use std::env;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::LazyLock;

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, path_beneath_rules,
};

/// Opened before the process is confined, so that only these handles can write them.
static FILES: LazyLock<[File; 3]> = LazyLock::new(|| {
    let name = env::current_exe().unwrap().file_name().unwrap().to_owned();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scratch");
    let folder = folder.join(name);
    fs::create_dir_all(&folder).unwrap();
    env::set_current_dir(&folder).unwrap();
    let files = ["a", "b", "c"].map(|name| File::create(name).unwrap());
    rustix::stdio::dup2_stdin(File::open("/dev/null").unwrap()).unwrap();
    confine(&folder).expect("the targets need Landlock, as in Linux 6.7 or later");
    files
});

/// Refuses TCP, and all files but the scratch folder's and libFuzzer's own.
fn confine(folder: &Path) -> Result<(), RulesetError> {
    let (all, read) = (AccessFs::from_all(ABI::V4), AccessFs::from_read(ABI::V4));
    let own = ["corpus", "artifacts"].map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(all)?
        .handle_access(AccessNet::from_all(ABI::V4))?
        .create()?
        .add_rules(path_beneath_rules([folder], read))?
        .add_rules(path_beneath_rules(own, all))?
        .restrict_self()
        .map(drop)
}

/// Confines the process on its first call, and fills the files `a`, `b` and `c`.
pub fn enter(contents: &[&[u8]]) {
    for (file, content) in FILES.iter().zip(contents) {
        file.write_all_at(content, 0).unwrap();
        file.set_len(content.len() as u64).unwrap();
    }
}
