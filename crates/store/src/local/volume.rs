//! Making many files durable with one call, where the file system can be trusted to.

pub(super) use self::system::{covers, sync};

#[cfg(target_os = "linux")]
mod system {
    use std::{
        fs::{self, File},
        io,
        os::unix::fs::MetadataExt,
        path::Path,
        sync::LazyLock,
    };

    /// ext4, XFS and Btrfs. Others, such as FUSE, may answer `syncfs` without storing anything.
    const TRUSTED: [u32; 3] = [0xef53, 0x5846_5342, 0x9123_683e];

    /// Before Linux 5.8, `syncfs` does not tell of failed writes.
    static REPORTS_FAILURES: LazyLock<bool> = LazyLock::new(|| {
        let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
        release.split('.').map_while(|number| number.parse::<u32>().ok()).ge([5, 8])
    });

    /// Whether [`sync`] of `root` makes the files in `folder` durable.
    pub fn covers(root: &Path, folder: &Path) -> bool {
        let device = |path: &Path| fs::metadata(path).ok().map(|it| it.dev());
        *REPORTS_FAILURES && is_trusted(root).unwrap_or(false) && device(root) == device(folder)
    }

    pub fn sync(root: &Path) -> io::Result<()> {
        if is_trusted(root)? {
            rustix::fs::syncfs(File::open(root)?)?;
        }
        Ok(())
    }

    fn is_trusted(root: &Path) -> io::Result<bool> {
        Ok(TRUSTED.contains(&(rustix::fs::statfs(root)?.f_type as u32)))
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::{io, path::Path};

    pub fn covers(_: &Path, _: &Path) -> bool {
        false
    }

    pub fn sync(_: &Path) -> io::Result<()> {
        Ok(())
    }
}
