//! Code that the natives of several modules share. It declares no native.

pub mod binaries;
pub mod byte_buffer;
pub mod embedded_files;
pub mod environment;
pub mod errno;
pub mod float_text;
pub mod identifier;
pub mod integer_text;
pub mod io_limits;
pub mod io_totals;
pub mod iodata;
pub mod locale;
pub mod options;
pub mod output;
pub mod packet;
pub mod poller;
pub mod ports;
pub mod read_queue;
pub mod records;
pub mod signals;
pub mod time_terms;
pub mod tracer;
pub mod unpack;
pub mod write_queue;
pub mod writer;
