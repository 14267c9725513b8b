//! The encodings of databases.
//!
//! The client reads a database's own bytes and decodes them itself. The server would refuse to convert
//! the name of a role that was made from a database of another encoding, and the scan reads every role.

use encoding_rs::Encoding;

/// None for the few that only the server can convert.
pub fn of_server(name: &str) -> Option<&'static Encoding> {
    let label = match name {
        // SQL_ASCII declares nothing, and today mostly holds UTF-8.
        "UTF8" | "SQL_ASCII" => "utf-8",
        "EUC_CN" => "gbk",
        "LATIN7" => "iso-8859-13",
        "LATIN8" => "iso-8859-14",
        "LATIN9" => "iso-8859-15",
        "LATIN10" => "iso-8859-16",
        "WIN866" => "ibm866",
        _ => &name.replace("WIN", "windows-").replace("KOI8", "koi8-").replace('_', "-"),
    };
    Encoding::for_label(label.as_bytes())
}
