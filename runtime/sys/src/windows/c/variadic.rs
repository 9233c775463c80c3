//! C functions with `...`. No library can call one, so none is defined and no list of arguments
//! exists.

#[derive(Clone)]
#[repr(transparent)]
pub struct VaList(std::convert::Infallible);

/// A C `va_list` parameter.
#[repr(transparent)]
pub struct VaParameter(*const u8);

impl VaParameter {
    /// # Safety
    /// A library of NIFs has passed it.
    pub unsafe fn list(self) -> VaList {
        unreachable!("no library of NIFs can be loaded")
    }
}

impl VaList {
    /// # Safety
    /// The next argument is an integer or a pointer.
    pub unsafe fn word(&mut self) -> usize {
        match self.0 {}
    }

    /// # Safety
    /// The next argument is a `double`.
    pub unsafe fn float(&mut self) -> f64 {
        match self.0 {}
    }
}

/// It only marks the body as used.
#[macro_export]
macro_rules! variadic {
    ($name:ident($named:literal) => $body:path) => {
        const _: () = _ = $body;
    };
}
