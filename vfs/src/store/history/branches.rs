//! Making, listing and deleting branches.

use crate::store::backend::{Layer, Result};
use crate::store::{MAIN_BRANCH, Store, StoreError};

/// The horizon of a deleted branch, which makes whoever still has it open fail.
const NEVER: u64 = i64::MAX as u64;
const LONGEST_NAME: usize = 255;

/// A branch, as [`Store::branches`] lists it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// Its name.
    pub name: String,
    /// Its latest commit.
    pub head: u64,
    /// The branch that it was forked from, unless that has been deleted.
    pub parent: Option<String>,
    /// The commit at which it was forked.
    pub base: Option<u64>,
}

impl Store {
    /// Makes a branch that starts as this one is now, in constant time and space.
    pub fn fork(&self, name: &str) -> Result<Store> {
        // A number names a commit, and NAME@NUMBER a commit of a branch.
        let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
        if is_number || name.len() > LONGEST_NAME || name.contains(|it: char| it == '@' || it.is_control()) {
            return Err(StoreError::BadBranchName(name.to_owned()));
        }
        let branch = self.0.lineage.id;
        let transaction = self.0.backend.begin(branch)?;
        let head = self.pin(transaction.head(branch))?;
        transaction.fork(name, Layer { branch, commit: head.commit }, head.next_id)?;
        transaction.commit()?;
        self.branch(name)
    }

    /// The store's branches, oldest first.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        let rows = self.0.backend.branches()?;
        let name_of =
            |layer: Layer| rows[rows.binary_search_by_key(&layer.branch.0, |row| row.id.0).ok()?].name.clone();
        let named = rows.iter().filter_map(|row| {
            let (parent, base) = (row.parent.and_then(name_of), row.parent.map(|parent| parent.commit));
            Some(Branch { name: row.name.clone()?, head: row.head.commit, parent, base })
        });
        Ok(named.collect())
    }

    /// Deletes a branch other than `main`, for good. Its forks are not affected, and [`gc`](Self::gc) frees its space.
    pub fn delete_branch(&self, name: &str) -> Result<()> {
        if name == MAIN_BRANCH {
            return Err(StoreError::InvalidChange("the branch 'main' cannot be deleted"));
        }
        let upkeep = self.0.backend.begin_upkeep()?;
        let row = upkeep.branches()?.into_iter().find(|row| row.name.as_deref() == Some(name));
        let id = row.ok_or_else(|| StoreError::NoBranch(name.to_owned()))?.id;
        upkeep.unname(id)?;
        upkeep.set_horizon(id, NEVER)?;
        upkeep.commit()
    }
}
