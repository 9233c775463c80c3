//! What is said of files.

#[derive(Clone, Copy, Default)]
pub struct OpenOptions {
    pub read: bool,
    /// It creates a missing file. Without `read` or `append`, it truncates an existing one.
    pub write: bool,
    pub append: bool,
    pub exclusive: bool,
    pub sync: bool,
    pub directory: bool,
}

/// How a range of a file will be read.
pub enum Advice {
    Normal,
    Sequential,
    Random,
    NoReuse,
    WillNeed,
    DontNeed,
}

#[derive(Default)]
pub enum FileKind {
    Regular,
    Directory,
    Symlink,
    Device,
    #[default]
    Other,
}

/// The fields of a POSIX `stat`. Times are seconds since 1970.
#[derive(Default)]
pub struct FileInfo {
    pub kind: FileKind,
    pub size: u64,
    pub accessed: i64,
    pub modified: i64,
    pub changed: i64,
    pub mode: u32,
    pub links: u64,
    /// The device that holds the file.
    pub device: u64,
    /// The device that a special file stands for.
    pub special_device: u64,
    pub inode: u64,
    pub user: u32,
    pub group: u32,
}

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
    Execute,
}
