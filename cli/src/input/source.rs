//! The stored bytes of a file, or of a stream such as standard input.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use indicatif::ProgressBar;

/// As a file's name, it stands for standard input or output.
pub(crate) fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A stream can be read only once, so what has been read of it is kept in a file that has no name.
pub(super) struct Source {
    file: File,
    stream: Option<File>,
    is_keeping: bool,
    position: u64,
    progress: ProgressBar,
}

impl Source {
    pub(super) fn open(path: &Path, progress: ProgressBar) -> io::Result<Self> {
        let mut file = if is_dash(path) {
            same_file::Handle::stdin()?.as_file().try_clone()?
        } else {
            File::open(path)?
        };
        let mut stream = None;
        // Another program may have read the beginning of standard input.
        if !file.metadata()?.is_file() || file.stream_position()? > 0 {
            stream = Some(std::mem::replace(&mut file, tempfile::tempfile()?));
        }
        progress.set_length(file.metadata()?.len());
        Ok(Self { file, stream, is_keeping: true, position: 0, progress })
    }

    pub(super) fn is_stream(&self) -> bool {
        self.stream.is_some()
    }

    /// For a reader that never goes back.
    pub(super) fn stop_keeping(&mut self) {
        self.is_keeping = false;
    }

    /// Goes as near to `offset` as it can without reading, and returns where that is.
    pub(super) fn go_near(&mut self, offset: u64) -> io::Result<u64> {
        if self.is_stream() && !self.is_keeping {
            return Err(ErrorKind::NotSeekable.into());
        }
        self.position = self.file.seek(SeekFrom::Start(offset.min(self.file.metadata()?.len())))?;
        Ok(self.position)
    }
}

impl Read for Source {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut length = self.file.read(out)?;
        if let (0, Some(stream)) = (length, &mut self.stream) {
            length = stream.read(out)?;
            if self.is_keeping {
                self.file.write_all(&out[..length])?;
            }
        }
        self.position += length as u64;
        self.progress.set_position(self.position);
        Ok(length)
    }
}
