//! Users, by the text of their security identifiers, such as `S-1-5-18`.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{FALSE, LocalFree, NO_ERROR};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_QUERY,
    TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::CreateDirectoryW;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::paths;
use crate::os::errno::check;
use crate::os::os_string;

/// The one whom the program runs as.
pub fn current() -> io::Result<String> {
    let (mut token, mut room) = (null_mut(), [0u64; 32]);
    let (start, size) = (room.as_mut_ptr(), size_of_val(&room) as u32);
    // SAFETY: the token has no other owner. The buffer has that size, and the call puts a record
    // in it that points further into it.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        check(GetTokenInformation(token.as_raw_handle(), TokenUser, start.cast(), size, &mut 0))?;
        text_of((*start.cast::<TOKEN_USER>()).User.Sid)
    }
}

pub fn owner_of(file: &File) -> io::Result<String> {
    let (handle, wanted) = (file.as_raw_handle(), OWNER_SECURITY_INFORMATION);
    let (mut owner, mut whole) = (null_mut(), null_mut());
    let (group, list) = (null_mut(), null_mut());
    // SAFETY: the owner lies in the whole, which is freed last.
    unsafe {
        match GetSecurityInfo(
            handle,
            SE_FILE_OBJECT,
            wanted,
            &mut owner,
            group,
            list,
            list,
            &mut whole,
        ) {
            NO_ERROR => {
                let text = text_of(owner);
                LocalFree(whole);
                text
            }
            error => Err(io::Error::from_raw_os_error(error as i32)),
        }
    }
}

/// Makes a folder that the user owns, and that no one else can use, nor what is put in it.
pub fn create_folder_for(user: &str, path: &Path) -> io::Result<()> {
    let rules = os_string::to_wide(format!("O:{user}D:P(A;OICI;FA;;;{user})"));
    let (path, mut parsed) = (paths::to_wide(path)?, null_mut());
    let parse = ConvertStringSecurityDescriptorToSecurityDescriptorW;
    // SAFETY: both texts end with a zero, and what the first call makes is freed last.
    unsafe {
        check(parse(rules.as_ptr(), SDDL_REVISION_1, &mut parsed, null_mut()))?;
        let attributes = SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: parsed,
            bInheritHandle: FALSE,
        };
        let outcome = check(CreateDirectoryW(path.as_ptr(), &attributes));
        LocalFree(parsed);
        outcome
    }
}

/// # Safety
/// The identifier is valid, or null.
unsafe fn text_of(identifier: PSID) -> io::Result<String> {
    if identifier.is_null() {
        return Err(io::Error::other("its file system has no owners"));
    }
    let mut wide = null_mut();
    // SAFETY: the caller's promise. The text is read before it is freed.
    unsafe {
        check(ConvertSidToStringSidW(identifier, &mut wide))?;
        let text = os_string::read_wide(wide).to_string_lossy().into_owned();
        LocalFree(wide.cast());
        Ok(text)
    }
}
