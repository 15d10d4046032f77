//! Runs a test once for each backend.

use tempfile::TempDir;

use super::*;

/// Makes a test on each backend of each `fn(&Place)`.
macro_rules! on_each_backend {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $test() {
                super::$test(&super::Place::folder());
            })+
        }

        #[cfg(feature = "postgres")]
        mod postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL; tests/run starts one"]
            fn $test() {
                super::$test(&super::Place::server());
            })+
        }
    };
}
pub(super) use on_each_backend;

/// Where a test makes its stores.
pub(super) enum Place {
    Folder(TempDir),
    #[cfg(feature = "postgres")]
    Server(String),
}

impl Place {
    pub fn folder() -> Place {
        Place::Folder(tempfile::tempdir().unwrap())
    }

    #[cfg(feature = "postgres")]
    pub fn server() -> Place {
        Place::Server(std::env::var("WENTLE_TEST_POSTGRES").expect("tests/with-postgres runs this test"))
    }

    /// The name of a store that does not exist yet.
    pub fn vacant(&self) -> String {
        let name = format!("s{:x}", u128::from_le_bytes(changes::new_token()));
        match self {
            Place::Folder(folder) => folder.path().join(name).display().to_string(),
            #[cfg(feature = "postgres")]
            Place::Server(url) => format!("{url}&schema={name}"),
        }
    }

    /// A new store with a single connection, so that whatever needs two at once fails.
    pub fn store(&self) -> Store {
        match self {
            Place::Folder(_) => Store::memory().unwrap(),
            #[cfg(feature = "postgres")]
            Place::Server(_) => Store::open(self.vacant() + "&pool_size=1").unwrap(),
        }
    }
}
