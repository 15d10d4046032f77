//! The native part of the Python package. The package's own modules give it its names, types and documentation.

mod callbacks;
mod convert;
mod errors;
mod host;
mod outcome;
mod records;
mod settings;
mod shell;
mod store;
mod text;
mod transfer;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::host::Cancel;
    #[pymodule_export]
    use crate::outcome::{Diff, Outcome};
    #[pymodule_export]
    use crate::settings::ManualClock;
    #[pymodule_export]
    use crate::shell::Shell;
    #[pymodule_export]
    use crate::store::{Log, Overlay, Store};
    #[pymodule_export]
    use crate::text::format;
    #[pymodule_export]
    use crate::transfer::{copy_store, export_folder, import_folder};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
